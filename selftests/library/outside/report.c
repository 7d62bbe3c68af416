// SPDX-License-Identifier: GPL-2.0-only
/* Prints a capture's report as CSV. This is both C and C++. */
#include <stdio.h>
#include <string.h>
#include <tidemark.h>

int main(int argc, char **argv)
{
	struct tidemark_capture *capture;
	struct tidemark_request request;
	struct tidemark_table *table;
	const char *text;
	size_t size;
	int ret;

	memset(&request, 0, sizeof(request));
	request.size = sizeof(request);
	request.table = "report";
	request.format = TIDEMARK_CSV;
	if (argc != 2 || tidemark_open(argv[1], NULL, &capture) ||
	    tidemark_query(capture, &request, &table))
		return 1;
	while ((ret = tidemark_read(table, &text, &size)) > 0)
		fwrite(text, 1, size, stdout);
	tidemark_table_close(table);
	tidemark_close(capture);
	return ret != 0;
}
