"""Readings of a fitted model: Shapley values, scorecards, margins, trees and importances."""
