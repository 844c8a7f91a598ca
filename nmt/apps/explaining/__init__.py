"""`nmt explain` shows why beam search chose its translation of a sentence.

Read explanation.py first, which says what is shown, and then observing.py, which finds it out from the real search.
wording.py puts the findings into sentences, for summary.py in the terminal and for page.py in a browser.
"""
