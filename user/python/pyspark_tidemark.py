# SPDX-License-Identifier: GPL-2.0-only
"""Spark registers the DefaultSource of each module that is named like this."""

from tidemark.spark import TidemarkDataSource as DefaultSource

__all__ = ["DefaultSource"]
