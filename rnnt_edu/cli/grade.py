"""`rnnt-edu grade`."""

import argparse
from collections import Counter
from contextlib import closing
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Grade what is new in one assignment, and bring its marks file and feedback up to date. "
        "This runs students' code with your permissions."
    )
    add = parser.add_argument
    add("course", type=Path, metavar="COURSE", help="a folder made by `rnnt-edu course`")
    add("assignment", metavar="ASSIGNMENT", help="its name, such as 1_forward_backward")
    add(
        "submissions",
        type=Path,
        nargs="?",
        metavar="WORK",
        help="a download from Canvas, Moodle or Blackboard, or a folder, zip or notebook whose "
        "files are named after students (default: COURSE/submitted)",
    )
    add("--out", type=Path, metavar="FILE", help="default: COURSE/ASSIGNMENT.csv")
    add("--force", action="store_true", help="grade unchanged notebooks too, and replace any FILE")
    add("--timeout", type=int, metavar="SECONDS", help="for each cell (default: the course's)")
    add("--jobs", type=int, metavar="N", help="notebooks at a time (default: one for each core)")


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from ..classroom import marksheet
    from ..classroom.grading import Grader, count_cores
    from ..classroom.intake import Intake
    from ..classroom.records import Assignment

    for name in "timeout", "jobs":
        if (value := getattr(args, name)) is not None and value < 1:
            raise ValueError(f"--{name} is {value}; expected at least 1")
    assignment = Assignment(args.course, args.assignment)
    out = args.out or args.course / f"{args.assignment}.csv"
    marksheet.check_replaceable(out, force=args.force)
    intake = Intake(assignment, args.submissions, force=args.force)
    received, grader = intake.jobs(), Grader(assignment, timeout=args.timeout)

    def gets_more_time(student: str) -> bool:
        graded = assignment.path("autograded", student)
        return bool(args.timeout) and marksheet.outcome(graded)[0] == "timed out"

    jobs = [job for job in received if args.force or not job.is_done or gets_more_time(job.student)]
    try:
        with closing(grader.grade(jobs, args.jobs or count_cores())) as grading:
            for _ in tqdm(grading, "Grading", len(jobs), unit="notebook", disable=not jobs):
                pass
        others = sorted(grader.graded_students() - {job.student for job in jobs})
        for student in tqdm(others, "Feedback", unit="page", delay=2):
            grader.write_feedback(student)
    finally:
        results = marksheet.read_results(assignment)
        shown = {job.student for job in jobs}
        for row in results:
            usual = row.status == "graded" and not row.detail.startswith(marksheet.EARLIER)
            if row.status != "waiting" and (row.id in shown or not usual):
                marks = "" if row.score is None else f" {row.score:g}/{row.max_score:g}"
                name = row.id if row.student == row.id else f"{row.student} ({row.id})"
                print(f"{name}: {row.status}{marks}. {row.detail}".strip())
        print(*intake.news, *marksheet.write_marks(assignment, out, results), sep="\n")
        counts = Counter(row.status for row in results)
        counts["to mark by hand"] = sum(bool(row.to_mark) for row in results)
        print(f"{', '.join(f'{n} {status}' for status, n in counts.items() if n)}.")
