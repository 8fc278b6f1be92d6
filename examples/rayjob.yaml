# A KubeRay RayJob. It has NOT been run: no Kubernetes was at hand. docs/clusters.md explains it.
# IMAGE has Python, Ray, proofhive's checkout in /proofhive, and your Lean toolchain.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: proofhive
spec:
  entrypoint: >-
    python /proofhive/scripts/prove_batch.py /store/problems.jsonl
    --project /store/project --out /store/results
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    headGroupSpec:
      rayStartParams:
        num-cpus: "1"  # the other cores are for the supervisor, the agents and the pool
      template:
        spec:
          containers:
            - name: head
              image: IMAGE
              env:
                - { name: PROOFHIVE_HOME, value: /store/home }
              resources:
                limits: { cpu: "8", memory: 16Gi }
              volumeMounts:
                - { name: store, mountPath: /store }
          volumes:
            - name: store
              persistentVolumeClaim: { claimName: proofhive }
    workerGroupSpecs:
      - groupName: checkers
        replicas: 4
        minReplicas: 4
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: checkers
                image: IMAGE
                resources:
                  limits: { cpu: "16", memory: 64Gi }
