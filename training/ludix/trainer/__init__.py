"""Running any learner: its configuration, its folder, saves, signals, ranks and metrics.

`run.train` resolves the settings, opens the run and builds the network. `loop` then repeats update, log and
save. The algorithms themselves are in `ludix.learners`.
"""
