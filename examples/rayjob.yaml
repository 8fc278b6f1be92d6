# A KubeRay RayJob. It has NOT been run: no Kubernetes was at hand. docs/clusters.md explains it.
# IMAGE has Python 3.11 or later, ray[default], proofhive's checkout in /proofhive with its
# dependencies, and your Lean toolchain. /store/project is a Lake project that is already built.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: proofhive
spec:
  entrypoint: >-
    python /proofhive/scripts/prove_batch.py /store/problems.jsonl
    --project /store/project --out /store/results
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 3600  # time for `proofhive fetch`
  rayClusterSpec:
    rayVersion: "2.61.0"  # that of IMAGE; without it, the probes need wget
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"  # its cores are for the supervisor, the agents and the pool
      template:
        spec:
          securityContext: { fsGroup: 100 }  # the group of IMAGE's user, so that it can write /store
          containers:
            - name: head
              image: IMAGE
              env:
                - { name: PROOFHIVE_HOME, value: /store/home }
                - { name: PROOFHIVE_CACHE, value: /store/cache }
              envFrom:
                - secretRef: { name: proofhive-keys, optional: true }  # such as ANTHROPIC_API_KEY
              resources:
                limits: { cpu: "8", memory: 16Gi }
              volumeMounts:
                - { name: store, mountPath: /store }
          volumes:
            - name: store
              persistentVolumeClaim: { claimName: proofhive }
    workerGroupSpecs:
      - groupName: checkers
        replicas: 0
        minReplicas: 0
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: checkers
                image: IMAGE
                resources:
                  limits: { cpu: "16", memory: 64Gi }
