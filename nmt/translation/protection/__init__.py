"""Keeps placeholders, markup, numbers and a glossary's terms intact through translation.

Take the line `Hello, %(user)s. <b>Save</b> now?`

1. lines.py cuts it into *segments*, which are mostly its sentences.
2. hiding.py chooses what the model is not shown: `%(user)s`, `<b>` and `</b>`. markup/ finds such *spans*.
3. stand_ins.py replaces each by a short *stand-in* that models copy well: `Hello, {name}.` and `[Save]({url}) now?`.
   The search is constrained to write each stand-in exactly once.
4. The core translator translates these. placing.py steps in if the constraints make a model babble.
5. segments.py puts the spans back and checks the result. If it fails, it hides more and tries again.
"""
