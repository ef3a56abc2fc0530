@echo off
rem Interesting when the optimizer dies of an access violation, whose code 0xC0000005 becomes its exit status.
spirv-opt --loop-peeling %1 -o optimized.spv
if %errorlevel% equ -1073741819 exit /b 0
exit /b 1
