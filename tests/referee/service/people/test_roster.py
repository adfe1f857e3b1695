import pytest

from referee.errors import BadInput
from referee.service.people.roster import MAX_BYTES, read_roster

TEAMS = {"Team A": {"ID": "00123"}, "Árvíztűrő": {"ID": "00124"}}


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("Team,ID\nTeam A,00123\nÁrvíztűrő,00124", id="plain"),
        pytest.param("\ufeffTeam,ID\r\nTeam A,00123\r\nÁrvíztűrő,00124\r\n", id="Excel's CSV UTF-8"),
        pytest.param("\ufeffTeam;ID\r\nTeam A;00123\r\nÁrvíztűrő;00124\r\n", id="European Excel"),
        pytest.param("sep=;\r\nTeam;ID\r\nTeam A;00123\r\nÁrvíztűrő;00124\r\n", id="separator line"),
        pytest.param("Team,ID\rTeam A,00123\rÁrvíztűrő,00124\r", id="Excel for Mac"),
        pytest.param("Team\tID\nTeam A\t00123\nÁrvíztűrő\t00124\n", id="pasted cells"),
        pytest.param("Teams;\r\n;\r\nTeam;ID\r\nTeam A;00123\r\nÁrvíztűrő;00124\r\n", id="title"),
        pytest.param("Team,ID,,\nTeam A,00123,,\n,,,\nÁrvíztűrő,00124,,\n,,,\n", id="emptied cells"),
        pytest.param("ID, TEAM NAME \n00123, Team\xa0 A \n00124,Árvíztűrő\n", id="loosely typed"),
        pytest.param("Team,ID\nTeam A,00123\nTeam,ID\nÁrvíztűrő,00124\n", id="two lists joined"),
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(text):
    assert read_roster(text.encode()) == TEAMS


def test_the_rows_of_one_team_are_joined():
    roster = b"Name,Team,Class\nStudent 1,Team A,9B\nStudent 2,team a,9B\n"
    assert read_roster(roster) == {"Team A": {"Name": "Student 1; Student 2", "Class": "9B"}}


def test_a_list_of_people_makes_each_of_them_a_team():
    assert read_roster(b"Name\nStudent 1\nStudent 2\n") == {"Student 1": {}, "Student 2": {}}


def test_a_quoted_cell_keeps_its_commas_quotes_and_lines():
    roster = b'Team,Note\r\n"Team A, late","said ""yes""\non Monday"\r\n'
    assert read_roster(roster) == {"Team A, late": {"Note": 'said "yes"\non Monday'}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Team\r\nÁrvíztűrő\r\n".encode("cp1250"), 'save it as "CSV UTF-8"'),
        ("Team\r\nTeam A\r\n".encode("utf-16"), 'save it as "CSV UTF-8"'),
        (b"", "needs a header row"),
        (b"Team A\nTeam B\n", "needs a header row"),
        (b"Team,ID\r\n", "no teams below it"),
        (b"Team,ID\nTeam A,1\n,2\n", "Row 3 of the roster: A team's name cannot be blank"),
        (b"Team,ID\nTeam A,1\n-,2\n", "Row 3 of the roster has '-' as its team"),
        (b"```csv\nTeam,ID\nTeam A,1\n```\n", "Row 4 of the roster has '```' as its team"),
        (b"Team,ID\nTeam A, late,1\n", "Row 2 of the roster has more cells"),
        (b"Team,Team name\nA,B\n", "two columns that could name the team"),
        (b"Team,ID,ID\nA,1,2\n", "two columns called 'ID'"),
        (b'Team,ID\n"Team A,1\nTeam B,2\n', "not a CSV file"),
        pytest.param(b"Team\n" + b"A" * MAX_BYTES, "over 1 MB", id="huge"),
    ],
)
def test_a_roster_that_cannot_be_read_is_refused_with_the_cause(content, cause):
    with pytest.raises(BadInput, match=cause):
        read_roster(content)
