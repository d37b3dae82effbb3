"""The parts of the speed benchmark: its inputs, who runs against whom, the ways of running, and the measuring."""
