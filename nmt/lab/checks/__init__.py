"""The check of each exercise. It takes the student's function or class, and raises a `Mistake` unless that is right.

The right answer always comes from nmt's own code. A check also works out what the classic mistakes would give, or
watches what the student's code does, so that its message can name the cause. mistakes.py has what all checks share.
"""
