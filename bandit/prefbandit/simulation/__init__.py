"""Simulated people, the problems that they are set, and the loop that has them answer a study."""

from prefbandit.simulation.datasets import clithero, foodrisk, krajbich
from prefbandit.simulation.interview import Answerer, Askable, Interview, poll
from prefbandit.simulation.people import Person, crowd
from prefbandit.simulation.problems import Problem, normal_items, sphere
from prefbandit.simulation.respondents import BLIND, HONEST, RESPONDENTS, Pace

__all__ = [
    "BLIND",
    "HONEST",
    "RESPONDENTS",
    "Answerer",
    "Askable",
    "Interview",
    "Pace",
    "Person",
    "Problem",
    "clithero",
    "crowd",
    "foodrisk",
    "krajbich",
    "normal_items",
    "poll",
    "sphere",
]
