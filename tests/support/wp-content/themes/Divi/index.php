<?php // A theme needs this file.
