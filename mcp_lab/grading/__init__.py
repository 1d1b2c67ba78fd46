"""Grading a class: each answer is cut out of its notebook, and judged in a process of its own.

1. `downloads` and `notebooks` read what was handed in, and `learners` tells whose each file is.
2. `versions` finds each answer, and `slicing` cuts it out with the statements that it needs.
3. `grader` gives that to a `runner`, whose `worker` calls `one_answer` inside the `sandbox`.
4. `sheet` enters the marks in the CSV, `journal` remembers them, and `feedback` writes the pages.
"""
