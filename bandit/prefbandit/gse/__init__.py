"""Li et al.'s method: generalized successive elimination on choices and response times."""

from prefbandit.gse.method import GSE

__all__ = ["GSE"]
