"""Prints the peak rate of OpenAP's generator, in flight hours at 10 s steps per CPU second."""

import time
import timeit

from openap.gen import FlightGenerator

generator = FlightGenerator("A320")
hours = len(generator.complete(dt=10, range_cr=300_000)) / 361
timer = timeit.Timer(lambda: generator.complete(dt=10, range_cr=300_000), timer=time.process_time)
print(hours / min(timer.repeat(30, 1)))
