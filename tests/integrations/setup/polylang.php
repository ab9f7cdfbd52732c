<?php
foreach (['en_US', 'de_DE'] as $locale) {
    PLL()->model->languages->add(['locale' => $locale]);
}
PLL()->model->set_language_in_mass();
