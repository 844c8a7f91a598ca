"""Keeps placeholders, markup, numbers and a glossary's terms intact through translation.

Take the line `Failed to connect to {host}. Try again.`

1. lines.py cuts it into *segments*, which are mostly its sentences. The first is `Failed to connect to {host}.`
2. hiding.py chooses what the model is not shown, here `{host}`. markup/ finds such *spans*.
3. stand_ins.py replaces each by a *stand-in* that models copy well, so the model sees `Failed to connect to {name}.`
4. The core translator translates that, with a search that must write each stand-in exactly once:
   `Verbindung zu {name} fehlgeschlagen.` placing.py steps in if such constraints make a model babble.
5. stand_ins.py puts the spans back (`MaskedRequest.restore`): `Verbindung zu {host} fehlgeschlagen.`

segments.py drives steps 2 to 5 and checks the result. If the check fails, it hides more and tries again.
"""
