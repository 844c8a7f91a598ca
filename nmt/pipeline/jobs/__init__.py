"""Runs independent jobs side by side, such as a model's seeds or a system on a set.

Read job.py (what a job is) and executor.py (how to run some) first. local.py shares out this machine, which machine.py
measures, among the processes of workers.py. Nothing here changes a result, so an edit reruns no costly stage.
"""
