"""Filling the untranslated entries of a catalogue. A file is edited in place, never written anew from a parse."""
