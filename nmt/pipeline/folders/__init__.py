"""Making, trusting and upgrading experiment folders.

An experiment folder is a git repository with its own copy of the code, because DVC can only depend on files in the
repository. template.py says which files it gets, creating.py makes one for `nmt init`, upgrading.py replaces its code
for `nmt upgrade`, and trust.py records whose code the user lets `nmt` run. lab.py makes a student's folder for
`nmt lab`, and experiment.py lets Python run a folder's pipeline.
"""
