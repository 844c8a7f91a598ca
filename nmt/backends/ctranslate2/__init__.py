"""Runs a model with CTranslate2, which searches faster on a CPU.

engine.py searches. conversion.py keeps CTranslate2's copy of each model, which writing.py makes from the
specification of own_spec.py or hub_spec.py. export.py writes such a copy for use without nmt.
"""
