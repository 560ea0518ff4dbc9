"""The compiled rules of Symbolix: the state, the actions, what each does, and the deal."""
