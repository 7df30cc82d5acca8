"""Taking results from several sources, and asking what each of them said."""
