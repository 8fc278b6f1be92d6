"""For `ray job submit`: `proofhive evaluate`, or `--resume JOB`, on the cluster that runs this."""

from prove_batch import on_this_cluster

if __name__ == "__main__":
    on_this_cluster("evaluate")
