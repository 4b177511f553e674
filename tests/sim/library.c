/* The body of every stand-in library. */
int stand_in(void);

int stand_in(void)
{
    return 0;
}
