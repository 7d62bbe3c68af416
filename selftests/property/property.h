/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PROPERTY_H
#define PROPERTY_H

void test_spe_layouts(void);

#endif /* PROPERTY_H */
