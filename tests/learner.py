"""A bot of several files that loads a scikit-learn model. Its packages are installed once, in the user's cache."""

import subprocess

import pytest

from referee.hosting.environments import environment_for, python_of

_FILES = {
    "requirements.txt": "scikit-learn  # the model\nnumpy\n",
    "features.py": "def of(cards):\n    return [sum(card[1] == 'S' for card in cards)]\n",
    "bot.py": """
import pickle, warnings
import features

warnings.simplefilter("error", UserWarning)  # another version of scikit-learn than saved the model gives one
with open("model.pickle", "rb") as file:
    model = pickle.load(file)

def bid(decision):
    return model.predict([features.of(decision.cards)])[0]

def play(decision):
    return decision.legal[0]
""",
}
_TRAIN = """
import pickle, sklearn.tree
spades = [[count] for count in range(14)]
pickle.dump(sklearn.tree.DecisionTreeClassifier().fit(spades, range(14)), open("model.pickle", "wb"))
"""


@pytest.fixture
def learner(tmp_path):
    """It bids a trick for each spade."""
    (folder := tmp_path / "learner").mkdir()
    for name, text in _FILES.items():
        (folder / name).write_text(text)
    environment = environment_for(folder)
    subprocess.run([python_of(environment), "-c", _TRAIN], cwd=folder, check=True)
    return folder
