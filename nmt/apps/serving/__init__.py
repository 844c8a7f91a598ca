"""Serves translations over HTTP with LibreTranslate's API, which Weblate and other tools speak: `nmt serve`.

Start with api.py. A request to `/translate` goes through these steps:

1. Its fields are read and checked (requests.py), and its language codes choose a direction (languages.py).
2. Its texts, plain or HTML, are cut into lines (text_and_html.py).
3. The lines wait in a queue, and are translated together with those of other requests (batching.py, turns.py).
4. The translations are put together in the form of the texts (text_and_html.py again).

server.py and connections.py open the port, time slow clients and stop the server.
"""
