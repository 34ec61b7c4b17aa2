"""Simulated time: processes are generators that yield the moments they wait for."""

import heapq
import itertools


class Moment:
    """Something that happens once. `time` is None until it has."""

    __slots__ = ("time", "waiting")

    def __init__(self):
        self.time = None
        self.waiting = []


class Clock:
    def __init__(self):
        self.now = 0
        self.agenda = []
        self.order = itertools.count()
        self.unfinished = 0

    def at(self, time, process):
        heapq.heappush(self.agenda, (time, next(self.order), process))

    def start(self, process):
        self.unfinished += 1
        self.at(self.now, process)

    def reach(self, moment):
        moment.time = self.now
        for process in moment.waiting:
            self.at(self.now, process)

    def resume(self, process):
        """Runs a process until it yields a time or a Moment that is still to come."""
        for awaited in process:
            if isinstance(awaited, Moment):
                if awaited.time is None:
                    awaited.waiting.append(process)
                    return
            elif awaited > self.now:
                self.at(awaited, process)
                return
        self.unfinished -= 1

    def run(self):
        while self.agenda:
            self.now, _, process = heapq.heappop(self.agenda)
            self.resume(process)
        if self.unfinished:
            raise RuntimeError("the simulated program deadlocks")
