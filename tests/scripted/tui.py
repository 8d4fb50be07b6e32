"""The terminal side, with the signals of Claude Code 2.1.316.

Commands: /new, /clear, /resume ID, /model NAME, /effort LEVEL, /rewind, /compact, /exit.
Shift+Tab changes the mode.
"""

import base64
import codecs
import os
import re
import select
import signal
import sys
import termios
import threading
import tty

from tests.scripted import drawing, store
from tests.scripted.rig import fault, note
from tests.scripted.turn import Failure, Turn, background_commands, end_commands, text_block

MODES = "1049", "2004", "1004", "1000", "1006"
QUERIES = "\x1b[>0q\x1b[?u\x1b]7501;?\x07\x1b[c"
KEY = re.compile(
    r"\x1b\[200~.*?\x1b\[201~|\x1b[]P].*?(?:\x07|\x1b\\)|\x1b\[(?!200~)[0-?]*[ -/]*[@-~]|\x1bO."
    r"|\x1b(?![]P[])|[^\x1b]",
    re.DOTALL,
)
MODE_CYCLE = ["default", "acceptEdits", "plan", "auto"]


class Tui:
    def __init__(self, conversation):
        self.conversation = conversation
        self.registration = store.Registration("cli", enabled=fault("tui-register") != "ignore")
        self.may_report, self.reporting, self.reported = fault("tui-report") != "ignore", False, None
        self.state = "idle"
        self.turn = self.dialog = self.choice = self.title = None
        self.draft, self.hint, self.queue, self.scrolled = "", "", [], 0
        self.lock = threading.RLock()
        self.terminal_settings = termios.tcgetattr(0)

    def write(self, text):
        data = text.encode(errors="replace")
        with self.lock:
            try:
                while data:
                    data = data[os.write(1, data) :]
            except OSError:
                pass  # The terminal is gone, and reading will say so.

    def draw(self, *signal_details):
        with self.lock:
            unsaved = self.turn and self.turn.unsaved
            history = drawing.transcript([*self.conversation.updates, *([unsaved] if unsaved else [])])
            history += [(drawing.DIM, f"❯ {text} (queued)") for text in self.queue]
            self.scrolled = min(self.scrolled, len(history))
            options = self.conversation.options
            activity = "esc to interrupt" if self.turn else self.hint
            parts = drawing.MODE_LABELS[options["mode"]], activity, f"model: {options['model']}"
            columns, rows = os.get_terminal_size(1)
            footer = " · ".join(filter(None, parts))
            size = columns or 80, rows or 24
            self.write(drawing.frame(history, self.draft, self.dialog, footer, *size, self.scrolled))

    def announce(self, state, kind=None, message=None):
        with self.lock:
            self.state = state
            waiting_for = {"permission": "permission prompt", "question": "input needed"}.get(kind)
            resting = "shell" if background_commands() else "idle"
            status = "waiting" if waiting_for else "busy" if state == "working" else resting
            identity = {"sessionId": self.conversation.id, "cwd": self.conversation.cwd}
            self.registration.update(**identity, status=status, waitingFor=waiting_for)
            title = self.conversation.title or "Scripted demo"
            title = title if self.reporting else f"{'◐' if state == 'working' else '✳'} {title}"
            if title != self.title:
                self.title = title
                self.write(f"\x1b]0;{''.join(filter(str.isprintable, title))}\x07")
            report = f"state={state}:app=claude-code" + (f":kind={kind}" if kind else "")
            report += f":msg={base64.b64encode(message.encode()).decode()}" if message else ""
            self.draw()
            if self.reporting and report != self.reported:
                self.reported = report
                self.write(f"\x1b]7501;{report}\x07")

    def show(self, turn, update):
        self.draw()

    def request(self, turn, method, params):
        if method == "session/request_permission":
            kind, question = "permission", f"{params['toolCall']['title']}: do you want to proceed?"
            names = [option["name"] for option in params["options"]]
            outcomes = [{"outcome": "selected", "optionId": it["optionId"]} for it in params["options"]]
            answers = [{"outcome": outcome} for outcome in outcomes]
        elif method == "elicitation/create":
            key, field = next(iter(params["requestedSchema"]["properties"].items()))
            kind, question, names = "question", field["description"], [it["const"] for it in field["oneOf"]]
            answers = [{"action": "accept", "content": {key: name}} for name in names]
        else:
            raise Failure(-32601, f"{method} exists only in chat")
        self.choice = None
        self.dialog = [(drawing.BOLD, question), *(("", f"  {n}. {it}") for n, it in enumerate(names, 1))]
        self.announce("blocked", kind, question)
        try:
            while self.choice not in range(len(answers)):
                turn.pause(0.01)
        finally:
            self.dialog = None
        self.announce("working")
        return answers[self.choice]

    def unprompted(self, conversation, play):
        with self.lock:
            if not self.turn:
                self.start(lambda turn: turn.play(play))

    def start(self, play):
        self.turn = Turn(self, self.conversation)
        self.announce("working")
        threading.Thread(target=self.run_turn, args=[self.turn, play], daemon=True).start()

    def run_turn(self, turn, play):
        try:
            play(turn)
            outcome = ["idle" if turn.stop_reason == "cancelled" else "done"]
        except Failure as failure:
            self.hint = failure.message
            outcome = ["blocked", "auth"] if failure.code == -32000 else ["error", None]
            outcome.append(failure.message)
        with self.lock:
            self.turn = None
            while self.queue and not self.turn:
                self.submit(self.queue.pop(0))
            if not self.turn:
                self.announce(*outcome)

    def submit(self, text):
        command, _, argument = text.partition(" ")
        self.hint, self.scrolled = "", 0
        if command == "/exit":
            self.exit(0)
        elif self.turn:
            self.queue.append(text)
        elif command in ("/new", "/clear"):
            self.open(None)
            self.conversation.begin("/clear")
        elif command == "/resume":
            if store.read(argument):
                self.open(argument)
            else:
                self.hint = "No such conversation"
        elif command in ("/model", "/effort") and argument:
            self.conversation.options[command[1:]] = argument
        elif command == "/rewind":
            entries = self.conversation.entries
            if prompts := [number for number, entry in enumerate(entries) if "restores" in entry]:
                self.conversation.rewrite(entries[: prompts[-1]])
        else:
            self.start(lambda turn: turn.answer([text_block(text)]))

    def open(self, conversation_id):
        options = self.conversation.options
        self.conversation.close()
        self.conversation = store.Conversation("tui", os.getcwd(), conversation_id)
        self.conversation.options = options
        self.announce("idle")

    def press(self, key):
        if key.startswith("\x1b]7501;?"):
            self.reporting = self.may_report
            self.announce(self.state)
        elif key.startswith("\x1b[?") and key.endswith("c"):
            self.may_report = False  # An answer to the probe counts only before this one.
        elif key.startswith("\x1b[200~"):
            self.draft += key[6:-6].replace("\r", "\n")
        elif key.startswith(("\x1b[<64;", "\x1b[<65;")):
            self.scrolled = max(self.scrolled + (3 if key[4] == "4" else -3), 0)
        elif key == "\x1b[Z":
            mode = self.conversation.options["mode"]
            following = MODE_CYCLE.index(mode) + 1 if mode in MODE_CYCLE else 0
            self.conversation.options["mode"] = MODE_CYCLE[following % len(MODE_CYCLE)]
        elif key in ("\x1b", "\x03") and self.turn:
            note("interrupt")
            if fault("tui-interrupt") != "ignore":
                self.turn.stopped.set()
        elif self.dialog:
            self.choice = 0 if key == "\r" else int(key) - 1 if key in "123456789" else None
        elif key == "\r":
            text, self.draft = self.draft.strip(), ""
            if text:
                self.submit(text)
        elif key in ("\x7f", "\x08"):
            self.draft = self.draft[:-1]
        elif key in ("\x03", "\x15"):
            self.draft = ""
        elif key == "\x04" and not self.draft:
            self.exit(0)
        elif key.isprintable():
            self.draft += key

    def on_signal(self, number, frame):
        if fault("tui-exit") != "ignore":
            self.exit(128 + number)

    def exit(self, status):
        end_commands()
        self.registration.remove()
        clear = "\x1b]7501;state=clear\x07" if self.reporting else ""
        self.write("".join(f"\x1b[?{mode}l" for mode in MODES) + "\x1b[?25h" + clear)
        try:
            termios.tcsetattr(0, termios.TCSANOW, self.terminal_settings)
        finally:
            os._exit(status)

    def run(self, prompt):
        tty.setraw(0, termios.TCSANOW)
        signal.signal(signal.SIGWINCH, self.draw)
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self.on_signal)
        self.write("".join(f"\x1b[?{mode}h" for mode in MODES))
        self.announce("idle")
        self.write(QUERIES)
        if prompt:
            self.submit(prompt)
        decoder, pending = codecs.getincrementaldecoder("utf-8")("replace"), ""
        while data := self.read():
            pending += decoder.decode(data)
            with self.lock:
                while match := KEY.match(pending):
                    pending = pending[match.end() :]
                    self.press(match[0])
                self.draw()
        self.on_signal(signal.SIGHUP, None)
        threading.Event().wait()

    def read(self):
        # A signal that another thread took is handled only once this one wakes.
        while not select.select([0], [], [], 0.25)[0]:
            pass
        try:
            return os.read(0, 65536)
        except OSError:
            return b""


def parse(arguments):
    """Only as exact as the tests need: an option takes the next word unless it is a known switch."""
    switches = ("--verbose", "--dangerously-skip-permissions", "--allow-dangerously-skip-permissions")
    options, prompt, words = {}, None, iter(arguments)
    for word in words:
        name, equals, value = word.partition("=")
        if word == "--":
            prompt = next(words, None)
        elif word.startswith("-"):
            options[name] = value if equals or word in switches else next(words, "")
        else:
            prompt = word
    return options, prompt


def main(arguments):
    options, prompt = parse(arguments)
    if options.keys() & {"--version", "-v"}:
        print(f"{os.environ.get('SCRIPTED_TUI_VERSION', store.VERSION)} (Claude Code)")
        return
    with open("/proc/self/comm", "w") as name:
        name.write("claude")
    note(
        "start", side="tui", arguments=arguments, env=dict(os.environ) if "TEST_SERVER" in os.environ else {}
    )
    fault("tui-start")
    resumed, named = options.get("--resume") or options.get("-r"), options.get("--session-id")
    if resumed and not store.read(resumed):
        sys.exit(f"No conversation found with session ID: {resumed}")
    if named and store.read(named):
        sys.exit(f"Error: Session ID {named} is already in use.")
    conversation = store.Conversation("tui", os.getcwd(), resumed or named)
    mode = options.get("--permission-mode", "default").replace("manual", "default")
    conversation.options["mode"] = (
        "bypassPermissions" if "--dangerously-skip-permissions" in options else mode
    )
    for key in ("model", "effort"):
        conversation.options[key] = options.get(f"--{key}", conversation.options[key])
    Tui(conversation).run(prompt)
