<?php
update_option('rank_math_registration_skip', true);
