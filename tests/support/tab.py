"""The play page's server, asked without a browser."""

from fastapi.testclient import TestClient

from gymleague.games.lookup import find_game
from gymleague.web.play.roster import Roster
from gymleague.web.play.server import make_app

LEFTMOST = "tests.support.foreseeable_players:leftmost"


class Tab:
    """One tab of the page, with values switched on."""

    def __init__(self, client, opponent, seat=0, **body):
        self.client = client
        places = client.get("/api/setup").json()["places"]
        body = {"seat": seat, "players": [opponent] * len(places), **body}
        self._take(client.post("/api/games?advice=true", json=body).raise_for_status())

    def send(self, action, step=None, **more):
        move = {"step": self.view["step"] if step is None else step, "action": action, **more}
        answer = self.client.post(f"/api/games/{self.view['id']}/moves?advice=true", json=move)
        return self._take(answer) if answer.is_success else answer

    def play(self, *actions):
        for action in actions:
            self.send(action).raise_for_status()
            while not (self.view["yours"] or self.view["over"]):
                self.send(None).raise_for_status()
        return self.view

    def labels(self, key):
        return [move["label"] for move in self.view[key]]

    def _take(self, answer):
        self.view = answer.json()
        if self.view["thinking"]:
            return self._take(self.client.get(f"/api/games/{self.view['id']}?advice=true"))
        return answer


def client_of(game, *players, **args):
    app = make_app(Roster(find_game(game, args, render=True), players), seed=0)
    return TestClient(app, "http://127.0.0.1:8765", raise_server_exceptions=False)
