// SPDX-License-Identifier: GPL-2.0-only
/*
 * madsim-bridge cables software HCAs to ibsim. "serve" does the work until
 * SIGTERM or SIGINT; every other command is passed to it over a socket.
 *
 * A request is the command's words, each ending in a NUL. A reply is a byte
 * with the exit status, then text.
 */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "command.h"
#include "hca.h"

#define SOCKET_PATH		"/run/madsim-bridge"
#define MAX_REQUEST		256
#define MAX_REPLY		1024
#define REQUEST_TIMEOUT_S	10
#define EXIT_USAGE		2

static const struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = SOCKET_PATH };

static int new_socket(void)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (fd < 0)
		err(EXIT_FAILURE, "socket");
	return fd;
}

/* Returns -1 if no bridge is serving. */
static int connect_to_bridge(void)
{
	int fd = new_socket();

	if (!connect(fd, (const struct sockaddr *)&address, sizeof(address)))
		return fd;
	if (errno != ENOENT && errno != ECONNREFUSED)
		err(EXIT_FAILURE, SOCKET_PATH);
	close(fd);
	return -1;
}

static int listen_for_commands(void)
{
	int fd = new_socket();

	if (connect_to_bridge() >= 0)
		errx(EXIT_FAILURE, "another bridge is already serving");

	/* One that was killed leaves its socket behind. */
	unlink(SOCKET_PATH);
	umask(0077);
	if (bind(fd, (const struct sockaddr *)&address, sizeof(address)) || listen(fd, SOMAXCONN))
		err(EXIT_FAILURE, SOCKET_PATH);
	return fd;
}

/* Before any thread starts, so that all inherit the mask. */
static int catch_stop_signals(void)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0)
		err(EXIT_FAILURE, "signalfd");
	return fd;
}

/* Returns the number of words, or 0 for a malformed request. */
static int split_words(char *request, size_t size, char **words)
{
	int count = 0;

	if (request[size - 1])
		return 0;
	for (char *word = request; word < request + size; word += strlen(word) + 1) {
		if (count == COMMAND_MAX_WORDS)
			return 0;
		words[count++] = word;
	}
	return count;
}

static void serve_client(int fd)
{
	const struct timeval timeout = { .tv_sec = REQUEST_TIMEOUT_S };
	char request[MAX_REQUEST], reply[MAX_REPLY] = {};
	char *words[COMMAND_MAX_WORDS + 1] = {};
	ssize_t size;
	FILE *out;

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	size = recv(fd, request, sizeof(request), 0);
	if (size <= 0)
		return;

	out = fmemopen(reply + 1, sizeof(reply) - 2, "w");
	if (!out)
		return;
	if (!command_run(split_words(request, size, words), words, out))
		reply[0] = EXIT_FAILURE;
	fclose(out);
	send(fd, reply, 1 + strlen(reply + 1), MSG_NOSIGNAL);
}

static int serve(void)
{
	struct pollfd fds[] = {
		{ .fd = catch_stop_signals(), .events = POLLIN },
		{ .fd = listen_for_commands(), .events = POLLIN },
	};

	while (TEMP_FAILURE_RETRY(poll(fds, 2, -1)) > 0 && !fds[0].revents) {
		int client = accept4(fds[1].fd, NULL, NULL, SOCK_CLOEXEC);

		if (client >= 0) {
			serve_client(client);
			close(client);
		}
	}
	unlink(SOCKET_PATH);
	hca_unplug_all();
	return EXIT_SUCCESS;
}

static size_t join_words(char **words, char *request)
{
	size_t size = 0;

	for (; *words; words++) {
		size_t len = strlen(*words) + 1;

		if (size + len > MAX_REQUEST)
			errx(EXIT_USAGE, "the command is longer than %d bytes", MAX_REQUEST);
		memcpy(request + size, *words, len);
		size += len;
	}
	return size;
}

static int pass_to_bridge(char **words)
{
	char request[MAX_REQUEST], reply[MAX_REPLY + 1] = {};
	size_t size = join_words(words, request);
	int fd = connect_to_bridge();

	if (fd < 0)
		errx(EXIT_FAILURE, "no bridge is running; start one with: madsim-bridge serve");
	if (send(fd, request, size, MSG_NOSIGNAL) < 0 || recv(fd, reply, MAX_REPLY, 0) <= 0)
		errx(EXIT_FAILURE, "the bridge did not reply");

	if (reply[0])
		fprintf(stderr, "%s: %s", program_invocation_short_name, reply + 1);
	else
		fputs(reply + 1, stdout);
	return reply[0];
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "serve"))
		return serve();
	if (command_is_known(argc - 1, argv + 1))
		return pass_to_bridge(argv + 1);
	command_usage(stderr);
	return EXIT_USAGE;
}
