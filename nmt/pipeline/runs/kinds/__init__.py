"""The plan of each kind of model. nmt/translation/kinds/table.py lists the kinds."""
