#include "unit.h"

int main(void)
{
    return test_text() + test_scan() + test_convert() + test_control() + test_journal() +
               test_limit() + test_pacer() >
           0;
}
