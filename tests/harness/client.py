"""A DAP client that keeps every message."""

import json
import threading

from harness import schema

PATIENCE = 120


class RequestError(Exception):
    """The adapter answered with an error."""


class Client:
    def __init__(self, reader, writer, close):
        self.messages = []
        self.is_closed = False
        self._reader = reader
        self._writer = writer
        self._close = close
        self._sequence = 0
        self._faults = []
        self._responses = {}
        self._unread = []
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def send(self, command, /, **arguments):
        """Sends a request without waiting, and returns its number."""
        return self._send({"type": "request", "command": command, "arguments": arguments})

    def send_unchecked(self, command, /, **arguments):
        """For requests that are malformed on purpose."""
        return self._send({"type": "request", "command": command, "arguments": arguments}, False)

    def send_bytes(self, data):
        self._writer.write(data)
        self._writer.flush()

    def response(self, sequence):
        """The body of a request's response. Raises RequestError if it failed."""
        response = self.wait(lambda: self._responses.get(sequence), f"response {sequence}")
        if not response["success"]:
            raise RequestError(response["message"])
        return response.get("body")

    def request(self, command, /, **arguments):
        return self.response(self.send(command, **arguments))

    def respond(self, request, body, success=True):
        fields = {"request_seq": request["seq"], "command": request["command"], "body": body}
        self._send({"type": "response", "success": success, **fields})

    def next_message(self, *names):
        """The first event or reverse request of one of these names that has not been taken yet."""

        def take():
            for at, message in enumerate(self._unread):
                if message.get("event", message.get("command")) in names:
                    return self._unread.pop(at)
            return None

        return self.wait(take, " or ".join(names))

    def next_event(self, name):
        return self.next_message(name).get("body")

    def events(self, name):
        """The bodies of all such events so far, taken or not."""
        return [each.get("body") for each in list(self.messages) if each.get("event") == name]

    def output(self, *categories):
        return "".join(
            each["output"]
            for each in self.events("output")
            if not categories or each["category"] in categories
        )

    def wait(self, find, what="a condition"):
        """Returns the first true result of `find`, which is tried after each message."""
        found = None

        def is_over():
            nonlocal found
            return (found := find()) or self.is_closed or self._faults

        with self._changed:
            self._changed.wait_for(is_over, PATIENCE)
        assert not self._faults, self._faults
        recent = "\n".join(str(message)[:300] for message in self.messages[-12:])
        assert found, f"no {what}; closed: {self.is_closed}\n{recent}\n{self.output()[-3000:]}"
        return found

    def wait_until_closed(self):
        self.wait(lambda: self.is_closed, "end of the connection")

    def close(self):
        self._close()
        self._thread.join(PATIENCE)
        assert not self._faults, self._faults

    def _send(self, message, is_valid=True):
        self._sequence += 1
        message["seq"] = self._sequence
        if is_valid:
            schema.validate(message)
        body = json.dumps(message).encode()
        self.send_bytes(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        return self._sequence

    def _read(self):
        try:
            while header := self._reader.readline():
                assert self._reader.readline() == b"\r\n"
                length = int(header.removeprefix(b"Content-Length: "))
                if len(body := self._reader.read(length)) < length:
                    break  # Cut off.
                self._receive(json.loads(body.decode("utf-8")))
        except OSError:
            pass
        except Exception as fault:
            self._faults.append(fault)
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()

    def _receive(self, message):
        schema.validate(message)
        with self._changed:
            assert message["seq"] == len(self.messages) + 1
            self.messages.append(message)
            if message["type"] == "response":
                assert message["request_seq"] not in self._responses, f"answered twice: {message}"
                self._responses[message["request_seq"]] = message
            elif message.get("event") not in ("output", "thread"):
                self._unread.append(message)
            self._changed.notify_all()
