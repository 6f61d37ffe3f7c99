"""The parts of a scorecard. The public class is in `_estimators`, as it also writes SQL."""
