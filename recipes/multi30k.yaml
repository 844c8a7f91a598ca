corpus: {name: multi30k-tok}
