// SPDX-License-Identifier: GPL-2.0-only
/* Inlined code in namespaces, classes, templates and lambdas. */
#include <algorithm>
#include <map>
#include <vector>

namespace shop
{
volatile unsigned long sink;

struct basket {
	std::map<int, int> items;

	void add(int item)
	{
		items[item % 1000] += item;
	}
};

__attribute__((noinline)) void serve(int count)
{
	std::vector<int> prices(count);
	basket basket;

	for (int &price : prices)
		basket.add(price = (sink = sink * 6364136223846793005 + 1) >>
				   40);
	std::sort(prices.begin(), prices.end(),
		  [](int a, int b) { return a > b; });
	sink = sink + prices[0];
}
} // namespace shop

int main(int argc, char **)
{
	for (int i = 0; i < 20; i++)
		shop::serve(argc * 20000);
}
