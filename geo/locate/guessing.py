"""Adding the world's guesses to an answer. They change neither its status nor its location."""

from dataclasses import replace

from geo.guess.guessing import guess_from
from geo.locate.answer import Answer
from search.common.geometry import Area
from search.engine.meanings import Meanings


def with_guesses(answer: Answer, meaning: Meanings, hint: Area | None) -> Answer:
    guessed = guess_from(meaning[None], [hint] if hint else [])
    best = answer.best_guess if answer.location or answer.recognised else guessed.best_point or answer.best_guess
    return replace(answer, guesses=guessed.guesses, candidates=guessed.candidates, heat=guessed.heat, best_guess=best)
