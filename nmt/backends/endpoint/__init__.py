"""Translates with a language model behind a server that speaks OpenAI's chat protocol.

engine.py leads the way. For each sentence, prompt.py writes the messages, chat.py sends them, store.py keeps the
reply, and reply_checks.py finds the translation in it or says what is wrong, in which case the engine asks again.
"""
