"""Runs independent jobs side by side, such as a model's seeds or a system on a set.

Read job.py (what a job is) and executor.py (how to run some) first. Jobs then go to one of two places. local.py shares
out this machine, which machine.py measures, among the processes of workers.py. slurm.py hands them to the cluster that
cluster.py describes. Nothing here changes a result, so an edit reruns no costly stage.
"""
