"""`rnnt-edu course`."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Make an nbgrader course, or add what one lacks. Nothing is overwritten."
    parser.add_argument("folder", type=Path, metavar="DIR", help="the course's folder")
    parser.add_argument("--students", type=Path, metavar="FILE", help="a class list, as CSV")


def run(args: argparse.Namespace) -> None:
    from ..classroom.course import create_course, open_course
    from ..classroom.roster import enrol, read_roster

    students = read_roster(args.students) if args.students else {}
    print(create_course(args.folder))
    if students:
        enrol(open_course(args.folder), students)
        print(f"Students in the class list: {len(students)}.")
    print(f"Hand out the notebooks in {args.folder / 'release'}. The rest holds solutions.")
