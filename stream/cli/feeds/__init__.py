"""The commands that ask what each source said."""
