import io
import zipfile

import openpyxl
import pytest

from referee.errors import BadInput
from referee.service.people.roster import read_roster
from referee.service.people.sheets import MAX_BYTES, MAX_UNPACKED_BYTES

PEOPLE = [("Team A", "00123"), ("Árvíztűrő", "00124")]


def people(content, *options):
    roster = read_roster(content, *options)
    return [
        (one.team, *(cell for key, cell in one.cells.items() if key != roster.team_column))
        for one in roster.people
    ]


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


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
    assert people(text.encode()) == PEOPLE


@pytest.mark.parametrize(
    ("text", "team"),
    [
        ("name,login_id,group_name,group_id\nAnn,a1,Aces,7", "Aces"),
        ("First name,Groups\nAnn,Aces", "Aces"),
        ("Name,Group,Team\nAnn,9B,Aces", "Aces"),
        ("Teams\nName,Group\nAnn,Aces", "Aces"),
        ("Name\nAnn", "Ann"),
        ("Team,Name\n,Ann", None),
        ("Team,Name\n---,---\n-,Ann", None),
    ],
)
def test_a_team_column_beats_a_group_column_which_beats_a_name_column(text, team):
    assert [person.team for person in read_roster(text.encode()).people] == [team]


def test_the_column_and_the_encoding_can_be_chosen():
    content = "Név;Csapat\nGyőző;Tűz\n".encode("cp1250")
    assert people(content, "csapat", "Windows-1250") == [("Tűz", "Győző")]
    with pytest.raises(BadInput, match="Unknown encoding"):
        read_roster(content, "Csapat", "punycode")


def test_a_quoted_cell_keeps_its_commas_quotes_and_lines():
    roster = b'Team,Note\r\n"Team A, late","said ""yes""\non Monday"\r\n'
    assert people(roster) == [("Team A, late", 'said "yes"\non Monday')]


def test_a_workbook_is_read_from_the_sheet_with_the_teams_and_numbers_keep_their_zeros():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Class 9B"], [], ["Team", "ID"], ["Team A", 123], ["Árvíztűrő", "00124"]):
        sheet.append(row)
    sheet["B4"].number_format = "00000"
    assert people(saved(book)) == PEOPLE


def test_a_workbook_that_unpacks_too_large_is_refused_unread():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(MAX_UNPACKED_BYTES + 1))
    with pytest.raises(BadInput, match="unpacks to over 10 MB"):
        read_roster(file.getvalue())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Team\r\nÁrvíztűrő\r\n".encode("cp1250"), 'save it as "CSV UTF-8"'),
        ("Team\r\nTeam A\r\n".encode("utf-16"), 'save it as "CSV UTF-8"'),
        (b"", "needs a header row"),
        (b"Team A\nTeam B\n", "needs a header row"),
        (b"Team,ID\r\n", "no teams below it"),
        ("Név;Csapat\nA;B\n".encode(), "choose the team column from: 'Név', 'Csapat'"),
        (b"Team\nA\n" + b"B" * 65, "Row 3 of the roster: A team's name can have at most"),
        (b"PK\x03\x04 cut short", "not a workbook that can be read"),
        (b"\xd0\xcf\x11\xe0", "old .xls workbook"),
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


def test_a_workbook_whose_xml_declares_an_entity_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "Team", 7
    whole = zipfile.ZipFile(io.BytesIO(saved(book)))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in whole.namelist():
            entity = b'<!DOCTYPE w [<!ENTITY e "8">]><worksheet'
            archive.writestr(name, whole.read(name).replace(b"<worksheet", entity).replace(b">7<", b">&e;<"))
    with pytest.raises(BadInput, match="not a workbook that can be read"):
        read_roster(file.getvalue())
