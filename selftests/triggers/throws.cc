// SPDX-License-Identifier: GPL-2.0-only
/* As calls.c, with a function that exceptions leave. throws CASE: which call is slow. */
#include <cstdio>
#include <stdexcept>
#include <string>
#include <unistd.h>

static const int slow_us = std::stoi(getenv("SLOW_MS") ?: "1000") * 1000;

namespace server
{
__attribute__((noipa)) void check(int request)
{
	if (request % 2)
		throw std::runtime_error("odd");
}

/* The handler and the cleanup of the string go into a cold part. */
__attribute__((noipa)) int handle(int request, int us)
{
	std::string text(100 + request, 'x');

	if (us)
		usleep(us);
	try {
		check(request / 2);
	} catch (const std::runtime_error &) {
		return -(int)text.size();
	}
	check(request);
	return (int)text.size();
}
} // namespace server

int main(int argc, char **argv)
{
	std::string name = argv[argc - 1];
	int slow = name == "returns" ? 0 : name == "throws" ? 1 : 2;

	for (int request = 0; request < 7; request++) {
		if (request == 6)
			usleep(slow_us);
		try {
			printf("%d\n",
			       server::handle(request,
					      request == slow ? slow_us : 0));
		} catch (const std::exception &error) {
			puts(error.what());
		}
	}
}
