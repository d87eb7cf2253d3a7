#include "cluster/spawn.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

void tv_spawn_add(struct tv_spawn *command, const char *word)
{
    command->words[command->n_words++] = word;
    command->lacks_memory |= !word;
}

void tv_spawn_release(struct tv_spawn *command)
{
    tv_bytes_release(&command->answer);
}

static bool is_withheld(const char *const *withheld, const char *variable)
{
    for (; withheld && *withheld; withheld++)
        if (strncmp(variable, *withheld, strlen(*withheld)) == 0) return true;
    return false;
}

/* From tv_alloc; NULL without memory. */
static char **list_variables(const char *const *withheld)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **const variables = tv_alloc_zeroed(count + 1, sizeof *variables);
    for (size_t i = 0, n_kept = 0; variables && i < count; i++)
        if (!is_withheld(withheld, environ[i])) variables[n_kept++] = environ[i];
    return variables;
}

/* Gives 0 or an error number. */
static int spawn(const struct tv_spawn *command, char *const *variables, int answer_fd, const char *log,
                 pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    int error = posix_spawn_file_actions_adddup2(&actions, answer_fd, STDOUT_FILENO);
    if (!error) error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error)
        error = posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_APPEND,
                                                 0666);
    if (!error)
        error = posix_spawnp(child, command->words[0], &actions, &attributes, (char *const *)command->words,
                             variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

tv_status tv_spawn_run(struct tv_spawn *command, const char *log, struct tv_error *err)
{
    TV_AUTO_FREE char **variables = list_variables(command->withheld);
    TV_NEED(variables && !command->lacks_memory, err);
    int ends[2];
    pid_t child = 0;
    if (pipe2(ends, O_CLOEXEC) != 0) return tv_fail_errno(err, "cannot run %s", command->words[0]);
    const int error = spawn(command, variables, ends[1], log, &child);
    close(ends[1]);
    char bytes[4096];
    for (ssize_t n_read; (n_read = tv_file_read_some(ends[0], bytes, sizeof bytes)) > 0;)
        tv_bytes_add(&command->answer, bytes, (size_t)n_read);
    tv_bytes_add_char(&command->answer, '\0');
    close(ends[0]);
    errno = error;
    if (error) return tv_fail_errno(err, "cannot run %s", command->words[0]);
    while (waitpid(child, &command->status, 0) < 0 && errno == EINTR) {
    }
    TV_NEED(!command->answer.failed, err);
    return TV_OK;
}
