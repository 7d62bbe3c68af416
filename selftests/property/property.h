/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PROPERTY_H
#define PROPERTY_H

void add_attribution_tests(void);
void add_candidates_tests(void);
void add_confidence_tests(void);
void add_flight_tests(void);
void add_rule_tests(void);

void test_spe_layouts(void);
void test_kallsyms_lookups(void);
void test_kallsyms_digits(void);
void test_digits(void);
void test_sort(void);
void test_spaces(void);
void test_names(void);

#endif /* PROPERTY_H */
