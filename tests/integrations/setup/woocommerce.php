<?php
update_option('woocommerce_coming_soon', 'no');
update_option('woocommerce_currency', 'EUR');
