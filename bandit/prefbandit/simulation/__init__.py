"""Simulated people, the problems that they are set, and the loop that has them answer a study."""

from prefbandit.simulation.datasets import clithero, foodrisk, krajbich
from prefbandit.simulation.habits import Habits, Habitual
from prefbandit.simulation.interview import Answerer, Askable, Interview, Reply, poll
from prefbandit.simulation.people import Person, crowd, crowd_utilities, mixed_kinds
from prefbandit.simulation.problems import Problem, normal_items, random_taste, sphere
from prefbandit.simulation.respondents import BLIND, HONEST, RESPONDENTS, Pace

__all__ = [
    "BLIND",
    "HONEST",
    "RESPONDENTS",
    "Answerer",
    "Askable",
    "Habits",
    "Habitual",
    "Interview",
    "Pace",
    "Person",
    "Problem",
    "Reply",
    "clithero",
    "crowd",
    "crowd_utilities",
    "foodrisk",
    "krajbich",
    "mixed_kinds",
    "normal_items",
    "poll",
    "random_taste",
    "sphere",
]
