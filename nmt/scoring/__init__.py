"""BLEU, chrF and their significance, all from sacreBLEU."""
