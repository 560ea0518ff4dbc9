"""Running a learner: the plan, the folder, saves, signals, ranks and metrics.

`run.train` prepares a run and `loop` drives it. The algorithms themselves are in `ludix.learners`.
"""
